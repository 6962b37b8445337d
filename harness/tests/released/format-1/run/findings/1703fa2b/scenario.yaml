# exception: AssertionError: assert (1 + 1) == 3
# This scenario fails for as long as the bug is there.
name: suite
program: [-m, pytest, -q, -p, 'no:cacheprovider', scenarios/suite.py]
directory: /srv/project
schedule: delays
steps: 28
python: /srv/project/.venv/bin/python3
