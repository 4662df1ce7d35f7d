import subprocess

from helpers import PROJECT


def test_it_stops_where_the_disk_has_too_little_room(tmp_path):
    def ask(gigabytes):
        done = subprocess.run([PROJECT / "scripts/require-space", gigabytes, tmp_path], text=True, capture_output=True)
        return done.returncode, done.stderr.partition(" in ")[0]

    assert [ask("0"), ask("999999")] == [(0, ""), (2, "This needs 999999 GB")]
