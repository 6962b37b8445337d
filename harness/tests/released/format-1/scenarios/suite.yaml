program: [-m, pytest, -q, -p, "no:cacheprovider", scenarios/suite.py]
