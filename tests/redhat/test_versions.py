import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from patchlab.platforms.rpm import version_key

PART = st.text("0129abZ._+~^", min_size=1, max_size=5)
VERSIONS = st.builds("{}{}-{}".format, st.sampled_from(["", "0:", "1:", "10:"]), PART, PART)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(pairs=st.lists(st.tuples(VERSIONS, VERSIONS), min_size=40, max_size=40))
def test_versions_sort_as_rpm_sorts_them(tool, pairs):
    tool("dnf")
    asked = " ".join(f"%{{lua:print(rpm.vercmp('{one}', '{other}'))}}" for one, other in pairs)
    theirs = subprocess.check_output(["rpm", "--eval", asked], text=True).split()
    keys = [(version_key(one), version_key(other)) for one, other in pairs]
    assert [(one > other) - (one < other) for one, other in keys] == list(map(int, theirs))
