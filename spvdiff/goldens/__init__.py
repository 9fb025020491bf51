"""What the pytest plugin does with goldens: naming, checking and updating them."""

UPDATE, ACTUAL = "--spvdiff-update", "--spvdiff-actual"
# Properties of a test's report, which reach the summary from xdist's workers too.
WROTE, KEPT, PROVES = "spvdiff_wrote", "spvdiff_kept", "spvdiff_proves"
