# StringToTzinfo never releases the timedelta from which it makes a time zone with a fixed offset.
workload: pyarrow-fixed-offset.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, culprit: string_to_tzinfo}
