"""Running a triage, on several cores."""
