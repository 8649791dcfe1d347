"""The real `up` under faults, with its books checked against the stand-ins afterwards."""
