"""Strings, trees and graphs on the page."""

import json

from tests.page.steps import expect, field, settle, visit


def test_a_sequence_is_drawn_with_its_examples_and_no_map(page):
    visit(page, "promoters")
    field(page, "dna").fill("CCGCGGCCGGTAT\nAAAAGCCGCGGCC")
    letters = page.locator("#shares .letters > span")
    expect(letters).to_have_count(26)
    expect(page.locator("#map")).to_be_hidden()
    expect(page.locator("#examples figure")).to_have_count(10)
    expect(page.locator(".facts dt", has_text="Support vectors").first).to_be_attached()
    expect(page.locator(".facts dt", has_text="Dimensions")).to_have_count(0)


def test_a_pasted_record_is_drawn_as_it_was_read(page):
    visit(page, "promoters")
    field(page, "dna").fill(">one gene\nccgcgg tat\nAAAAGC\n")
    expect(page.locator("#shares .letters > span")).to_have_text(list("CCGCGGTATAAAAGC"))
    field(page, "dna").fill("ORIGIN\n  1 ccgcggtata\n 11 aaagcc\n//\n")
    expect(page.locator("#shares .letters > span")).to_have_text(list("CCGCGGTATAAAAGCC"))


def test_a_tree_is_drawn_in_preorder_with_its_words_as_text(page, refusals):
    visit(page, "sentences", {"parse": "( (S (NP (D the) (N <b>x</b>)) (V (ran))))"})
    assert page.locator("#shares .nodes text").all_text_contents() == [
        "S",
        "NP",
        "D",
        "the",
        "N",
        "<b>x</b>",
        "V",
        "ran",
    ]
    expect(page.locator("#case")).to_contain_text("knows these labels: ADJ AUX D N NP P PP S V VP")
    refusals.add(422)
    field(page, "parse").fill("(S (NP")
    expect(field(page, "parse")).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#shares")).to_be_hidden()


def test_a_graph_survives_a_link_and_a_large_one_is_listed(page):
    def chain(size):
        nodes = [{"id": f"n{at}", "label": "C"} for at in range(size)]
        return {"nodes": nodes, "links": [{"source": f"n{at - 1}", "target": f"n{at}"} for at in range(2, size)]}

    visit(page, "small-molecules")
    expect(field(page, "molecule")).to_have_value("CCC(N)C(CC)CCC(=O)O")
    field(page, "molecule").fill("CC(=O)O")
    expect(page.locator("#shares .nodes rect")).to_have_count(4)
    visit(page, "small-molecules", {"molecule": chain(5)})
    page.reload()
    settle(page)
    expect(page.locator("#shares .nodes rect")).to_have_count(5)
    field(page, "molecule").fill(json.dumps(chain(151)))
    expect(page.locator("#shares")).to_contain_text("With 151 nodes and 149 edges, it is too large to draw.")
