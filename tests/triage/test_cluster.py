"""`diff_trees` on a Dask cluster, whose workers are other processes reached over loopback."""

from distributed import Client, LocalCluster

import spvdiff
from tests.triage.support import AFTER, BEFORE, LIT, folders


def test_a_cluster_gives_the_same_report(tmp_path):
    pairs = {f"{n}.spvasm": (BEFORE, AFTER) for n in range(150)} | {"cut.spv": (LIT, LIT[:50])}
    old, new = folders(tmp_path, pairs)
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, local_directory=str(tmp_path), **on_loopback) as cluster,
        Client(cluster) as client,
    ):
        report = spvdiff.diff_trees(old, new, prove=True, executor=client.get_executor())
    expected = spvdiff.diff_trees(old, new, prove=True)
    assert report.counts == {"error": 1, "code": 150} and report.files == expected.files
    assert [g.diff.hunks for g in report.groups] == [g.diff.hunks for g in expected.groups]
