"""The parts of a page."""

from rlcli.report import page


def test_only_a_column_of_numbers_is_set_to_the_right():
    table = page.table(["name", "score"], [["7", "-1,250.5 [-1,300 to 4]"], ["seven", ""]])
    assert "<td>7</td>" in table
    assert '<th class="number">score</th>' in table
    assert '<td class="number">-1,250.5 <small>[-1,300 to 4]</small></td>' in table


def test_a_cell_stays_text():
    assert "<b>" not in page.table(["<b>", "<b>"], [["<b>" * 20, "1 [<b>]"]])
