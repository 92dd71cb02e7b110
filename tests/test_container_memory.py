"""A container's memory limit, from files laid out as Linux's control groups have them."""

import pytest

from orangecontrib.swarmsvm.base import limits

MB = 2**20
LAYOUTS = {
    "version 2, capped above our own group": {
        "proc/self/cgroup": "0::/jobs/ours\n",
        "sys/fs/cgroup/jobs/ours/memory.max": "max\n",
        "sys/fs/cgroup/jobs/memory.max": 300 * MB,
        "sys/fs/cgroup/jobs/memory.current": 250 * MB,
        "sys/fs/cgroup/jobs/memory.stat": f"anon 1\ninactive_file {50 * MB}\n",
    },
    "version 1, with the host's path": {
        "proc/self/cgroup": "5:cpu:/docker/1f\n4:memory:/docker/1f\n0::/\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": 300 * MB,
        "sys/fs/cgroup/memory/memory.usage_in_bytes": 250 * MB,
        "sys/fs/cgroup/memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {50 * MB}\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_job_past_the_containers_limit_is_refused(layout, tmp_path, monkeypatch):
    for name, content in LAYOUTS[layout].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    groups = limits._memory_groups(tmp_path)
    monkeypatch.setattr(limits, "_memory_groups", lambda: groups)
    assert limits.free_memory() == 100 * MB
    with pytest.raises(limits.TooLarge, match="needs 0.2 GB of memory, but 0.1 GB is free"):
        limits.require_memory(200 * MB / 8, "This", "")


def test_a_system_without_control_groups(tmp_path):
    assert limits._memory_groups(tmp_path) == []
