import runpy

from stallscope.gateware.board.board_map import BoardMap
from tests.board.rig import DESIGNS
from tests.support.observing import schedule_of


def test_only_what_the_gateware_depends_on_changes_the_fingerprint(tmp_path):
    def fingerprints(old="", new="", **parameters):
        (path := tmp_path / f"copy{len(list(tmp_path.iterdir()))}.py").write_text(DESIGNS.read_text().replace(old, new))
        layout = BoardMap(schedule_of(runpy.run_path(str(path))["design"](**parameters)))
        return layout.identity.reset, layout.data.reset

    design, data = fingerprints()
    assert fingerprints("import numpy", "\n\nimport numpy") == (design, data)
    assert fingerprints(first=1)[0] == design and fingerprints(first=1)[1] != data
    assert fingerprints("+ 1000", "+ 1001")[0] != design
    assert fingerprints("[5, 700", "[6, 700", kind="relay")[0] != fingerprints(kind="relay")[0]
