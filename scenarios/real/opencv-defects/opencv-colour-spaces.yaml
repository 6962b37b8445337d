# ccm::GetCS fills its static map of colour spaces at first use, with no lock.
workload: opencv-colour-spaces.py
python: ../../../.envs/field-3.15
provoke: [first-calls]
trials: 30
expect: [crash, exception, oom, mismatch, hang]
