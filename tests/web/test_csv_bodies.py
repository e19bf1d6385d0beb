import pytest


def post(client, body, path="/predict", media_type="text/csv"):
    return client.post(path, data=body, content_type=media_type)


@pytest.mark.parametrize(
    "body", [b"x0,x1\n3,0\n0.5,0\n", b"3,0\n0.5,0", "Points\n\nx1;x0\r0;3\r0;0,5".encode("utf-16")]
)
def test_the_worked_example(client, body):
    reply = post(client, body).json
    assert (reply["predictions"], reply["warnings"]) == (["yes", "no"], [])
    assert reply["scores"] == pytest.approx([0.5, -0.75])


def test_a_total_gets_no_answer_and_a_warning(client):
    reply = post(client, "tag,x0,x1\n" + "u,3,1\nv,0.5,2\n" * 3 + "Total,10.5,9\n").json
    assert len(reply["predictions"]) == 6
    assert "Line 8 sums up other rows" in reply["warnings"][0]["message"]


def test_options_come_from_the_query_string(client):
    reply = post(client, "5.1,3.5,1.4,0.2", "/explain?model=iris-svm&rivals=1").json
    assert (reply["model"], len(reply["explanations"][0]["decisions"])) == ("iris-svm", 1)


def test_warnings_about_the_header(client):
    reply = post(client, "имя,X0,x1\nа,3,0\n".encode("cp1251"), media_type="text/csv; charset=windows-1251").json  # noqa: RUF001
    found = [(warning["code"], warning["feature"], warning["rows"]) for warning in reply["warnings"]]
    assert found == [("normalized", "x0", [0]), ("unknown_feature", "имя", [0])]


@pytest.mark.parametrize("cell", ["oops", "NA", "1e999"])
def test_a_fault_has_row_line_and_column(client, cell):
    reply = post(client, f"x1,x0\n0,3\n\n0,{cell}\n")
    (fault,) = reply.json["errors"]
    assert (reply.status_code, fault["row"], fault["line"], fault["column"], fault["feature"]) == (422, 1, 4, 2, "x0")
    assert reply.json["detail"].startswith('line 4, column "x0": ')


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 400), (b'x0,x1\n"1,2', 400), (b"x0,x1\n", 422), (b"x0,x1\n1\n", 422), (b"1,2\n" * 3, 413), (b"PK\3\4", 415)],
)
def test_refusals(client_with, body, status):
    assert post(client_with(max_predict_rows=2), body).status_code == status


@pytest.mark.parametrize("charset", ["klingon", "cp99999", "hex"])
def test_an_unknown_charset(client, charset):
    assert post(client, "1,2", media_type=f"text/csv; charset={charset}").status_code == 415


def test_empty_lines_have_a_limit_too(client):
    assert post(client, b"3,0" + b"\n" * 2_000_000).status_code == 413


@pytest.mark.parametrize("body", [b"\x1f\x8b\x08", b"PAR1\x15"])
def test_a_packed_body_is_refused(client, body):
    assert post(client, body).status_code == 415


def test_an_encoding_that_was_worked_out_is_named(client):
    said, ignored = post(client, "Wrocław,x0,x1\na,3,0\n".encode("cp1250")).json["warnings"]
    assert "windows-1250" in said["message"]
    assert ignored["feature"] == "Wrocław"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_default_label_of_many_clients(client, encoding):
    reply = post(client, "île,x0,x1\na,3,0\n".encode(encoding), media_type="text/csv; charset=ISO-8859-1").json
    assert [warning["feature"] for warning in reply["warnings"]] == ["île"]
