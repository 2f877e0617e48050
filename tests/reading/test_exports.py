"""Tables as survey and exam tools export them, and what a refusal advises."""

import csv
import io
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import irtstudy
from irtstudy import InputError, read_responses
from irtstudy.cli import main
from irtstudy.reading import text_files

LABELS = ["Strongly disagree", "Disagree", "Neither, nor", "Agree", "Strongly agree"]


def exam(n_persons=60, n_items=6, seed=0):
    answers = irtstudy.simulate(n_persons=n_persons, n_items=n_items, seed=seed).responses
    ids = pd.Index([f"p{n}" for n in range(n_persons)], name="id")
    return pd.DataFrame(answers, ids, [f"Q{n + 1}" for n in range(n_items)], "float32")


def survey():
    design = {"n_persons": 200, "n_items": 6, "n_factors": 1, "min_loading": 0.6}
    data = irtstudy.simulate("ordinal_factor", thresholds=(-1.5, -0.5, 0.5, 1.5), seed=0, **design)
    answers = pd.DataFrame(data.responses + 1, dtype=int).add_prefix("Q")
    return answers.assign(Q2=6 - answers["Q2"])


def refusal(read, table, **options):
    with pytest.raises(InputError) as caught:
        read(table.to_csv(), **options)
    return caught.value


def test_a_survey_with_descriptions_and_times_is_read_under_its_response_ids(read):
    answers = survey()
    facts = {"StartDate": [f"2024-03-01 {n // 60}:{n % 60:02}" for n in answers.index]}
    facts |= {"Finished": 1, "ResponseId": [f"R_{n}" for n in answers.index], "Email": ""}
    table = pd.concat([pd.DataFrame(facts), answers], axis=1)
    header, body = table.to_csv(index=False).split("\n", 1)
    about = [",".join(f"{start} {name}" for name in table) for start in ("About", "Import")]
    frame = read("\n".join([header, *about, body]), ordinal=True)
    np.testing.assert_array_equal(frame, answers)
    assert frame.index[0] == "R_0" and "'About ResponseId'" in frame.attrs["summary"]


def test_labels_are_listed_with_a_command_that_reads_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey().map(lambda code: LABELS[code - 1]).to_csv("survey.csv", index=False)
    model = "f =~ Q0 + Q1 + Q2 + Q3 + Q4 + Q5"
    refused = CliRunner().invoke(main, ["factor", "survey.csv", "--model", model, "--out", "out"])
    assert refused.exit_code == 1 and "--missing" not in refused.output
    command = shlex.split(refused.output.splitlines()[-1])
    assert CliRunner().invoke(main, command[1:]).exit_code == 0
    found, expected = pd.read_csv("out/parameters.csv"), irtstudy.factor(survey(), model).parameters
    np.testing.assert_allclose(found["est"], expected["est"], atol=1e-6)
    assert found["categories"][7] == "Disagree|Neither, nor"


def test_two_labels_are_wrong_and_right_and_a_forgotten_one_is_not_called_missing(read):
    for wrong, right in [("no", "Yes"), ("1", "2"), ("-", "+")]:
        table = exam().replace({0: wrong, 1: right})
        pd.testing.assert_frame_equal(read(table.to_csv(), categories=[wrong, right]), exam())
    labelled = survey().map(lambda code: LABELS[code - 1])
    error = refusal(read, labelled, ordinal=True, categories=LABELS[1:])
    assert "'Strongly disagree' is not one of the categories" in str(error) and not error.fix


def test_items_worth_different_points_with_a_grade_and_a_row_of_averages(read):
    points = exam() * [1, 2, 0.5, 10, 3, 1]
    table = points.assign(**{"Grade/17.5": points.sum(axis=1)})
    table.loc["Overall average"] = table.mean()
    frame = read(table.to_csv(float_format="%.2f"))
    pd.testing.assert_frame_equal(frame, exam())
    assert "2 in Q2, 0.5 in Q3" in frame.attrs["summary"]
    assert "'Overall average'" in frame.attrs["summary"]


def test_columns_of_points_headed_by_their_maximum_take_the_questions_names(read):
    truth = exam()
    columns = [x for name in truth for x in (truth[name].map({0: "True", 1: "False"}), truth[name])]
    table = pd.concat([*columns, truth.sum(axis=1), 6 - truth.sum(axis=1)], axis=1)
    names = [x for name in truth for x in (name, "1.0")]
    table = table.set_axis([*names, "n correct", "n incorrect"], axis=1).assign(attempt=1)
    pd.testing.assert_frame_equal(read(table.to_csv()), truth)


def test_a_person_is_not_taken_for_a_row_of_means_by_a_fact_or_a_name(read):
    table = exam().rename(index={"p0": "Max Weber", "p59": "Amy Sum"})
    assert len(read(table.assign(level="average")[["level", *table]].to_csv())) == 60
    assert len(read(table.assign(level="average")[["level", *table]].to_csv(index=False))) == 60


def test_partial_credit_is_called_so_and_nothing_is_to_be_dropped(read):
    error = refusal(read, exam().assign(Q7=np.arange(60) % 4, Q8=np.arange(60) % 3))
    assert "Q7, Q8 hold 0, 1, 2, 3. They are partial-credit items" in str(error)
    assert not error.fix and "missing" not in str(error)


@pytest.mark.parametrize(
    ("value", "count"), [(9, 100), (2, 1), (0.5, 1), ("yes", 1), ("B", 1), ("1?", 1)]
)
def test_a_value_that_is_common_or_like_an_answer_is_never_advised_as_missing(read, value, count):
    cells = exam().to_numpy().astype(object)
    cells.flat[np.random.default_rng(0).choice(360, count, replace=False)] = value
    error = refusal(read, pd.DataFrame(cells, exam().index, exam().columns))
    assert f"'{value}' is not 0 or 1" in str(error) and "missing" not in str(error)


def test_all_that_is_wrong_is_told_at_once_in_flags_or_keywords(read):
    table = exam().astype(object).assign(resit=np.arange(60) % 2).rename(index={"p9": "p8"})
    table.iloc[3, 1], table.iloc[20, 2], table.iloc[30, 4] = 9, "omitted", 99
    error = refusal(read, table, missing="99")
    for part in ("row 5, column 'Q2': '9'", "row 22, column 'Q3'", "resit may", "the id 'p8'"):
        assert part in str(error)
    assert "--" not in str(error) and "items='Q1:Q6', missing='99,9,omitted'" in str(error)
    command = error.for_command(["irtstudy", "calibrate", "my exam.csv", "--missing=99"])
    assert command.endswith("calibrate 'my exam.csv' --items Q1:Q6 --missing 99,9,omitted")


def test_score_takes_the_calibrations_points_and_guesses_none_from_a_few_persons():
    calibration = irtstudy.calibrate(exam(300) * [1, 2, 1, 1, 1, 1], method="mml")
    new = pd.DataFrame([[1, 2, 1, 1, 1, 1]], columns=exam().columns)
    assert irtstudy.score(calibration, new)["n_right"][0] == 6
    with pytest.raises(InputError, match="'11' is not 0 or 1"):
        irtstudy.score(calibration, pd.concat([new.assign(Q4=11), 0 * new], ignore_index=True))


@pytest.mark.parametrize(
    ("person", "cells"), [(0, [1, "x", "?", "?", "*", ""]), (59, [0.5, 0.25, 0.75, 1, 0, 1])]
)
def test_a_first_or_last_person_with_slips_is_refused_and_not_dropped(read, person, cells):
    table = exam().astype(object)
    table.iloc[person] = cells
    assert f"row {person + 2}, column 'Q2'" in str(refusal(read, table))


def test_an_absent_last_person_with_a_long_name_stays(read):
    assert len(read(exam().to_csv() + "Maria de la Cruz,,,,,,")) == 61


def test_constants_beside_each_score_are_no_items_and_a_user_name_is_the_id(read):
    table = exam().rename_axis("Username").reset_index()
    table = table.assign(**{f"Possible Points {n}": n for n in range(1, 7)})
    table.insert(0, "Last Name", "Mc" + table["Username"])
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)), exam())


def test_items_that_only_later_persons_got_are_kept(read):
    table = exam(2600).assign(river=lambda y: y["Q1"].where(np.arange(2600) > 2100))
    assert read(table.to_csv())["river"].count() == 499


def test_a_column_named_like_the_items_is_never_dropped_for_its_coding(read):
    assert "Q7 hold" in str(refusal(read, exam().assign(Q7=["Y", "N"] * 30)))
    assert "Q7 may or may not" in str(refusal(read, exam().assign(Q7=np.arange(60) % 21)))


def test_points_that_look_like_a_missing_code_need_their_maximum_in_the_name(read):
    table = exam() * [1, 1, 1, 1, 1, 8]
    assert not refusal(read, table).fix
    np.testing.assert_array_equal(read(table.rename(columns={"Q6": "Q6 /8"}).to_csv()), exam())


def test_one_half_mark_is_blamed_on_its_own_cell(read):
    table = exam() * [1, 1, 2, 1, 1, 1]
    table.iloc[9, 2] = 1
    assert str(refusal(read, table)).endswith("column 'Q3': '1.0' is not 0 or 2. Correct it.")


def test_not_knowing_is_offered_as_missing_and_not_as_a_category(read):
    table = survey().map(lambda code: LABELS[code - 1])
    table.iloc[10:16, 1] = "Don't know"
    fix = refusal(read, table, ordinal=True).fix
    assert fix["missing"] == "Don't know" and "know" not in fix["categories"]


def test_a_long_table_with_unusual_names_is_told_its_option(read):
    long = exam().stack().rename_axis(["learner", "task"]).rename("ok")
    assert "`long`" in str(refusal(read, long))


def test_a_refusal_of_a_large_file_ends_with_status_1(tmp_path):
    table = exam(30_000).astype(int).astype(str)
    table.iloc[5, 0] = "x"
    table.to_csv(tmp_path / "exam.csv")
    command = [sys.executable, "-m", "irtstudy", "calibrate", "exam.csv", "--out", "out"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1 and run.stderr.startswith("Error: exam.csv, row 7")


QUOTED = st.sampled_from(['"', '"late', 'a 5"', 'a 5" screen', 'said "no" twice', "x,y", "a\nb"])
QUIRKS = ("title", "descriptions", "points", "dash", "averages", "blank rows", "remarks first")


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 1000),
    separator=st.sampled_from(",;\t"),
    quirks=st.sets(st.sampled_from(QUIRKS)),
    marks=st.lists(st.tuples(st.integers(0, 11), st.integers(0, 6), QUOTED), max_size=3),
    is_escaped=st.booleans(),
    is_large=st.booleans(),
)
def test_a_table_with_any_quirks_is_read_back_equal_or_refused(
    tmp_path_factory, seed, separator, quirks, marks, is_escaped, is_large
):
    truth = exam(12, 5, seed).mask(np.random.default_rng(seed).random((12, 5)) < 0.1)
    truth.iloc[4], truth.iloc[7] = 0, 1
    points = truth * ([1, 2, 0.5, 3, 1] if "points" in quirks else 1)
    cells = points.map("{:.2f}".format).replace("nan", "-" * ("dash" in quirks))
    rows = [[id, *row, "ok"] for id, row in zip(truth.index, cells.values.tolist(), strict=True)]
    for row, column, text in marks:
        rows[row][column] = text + rows[row][column] * (column == 0)
    truth.index = pd.Index([row[0] for row in rows], name="id")
    above = [["Number", *(f"About {q}" for q in truth), "Any"]] * ("descriptions" in quirks)
    below = [["Average", *points.mean().map("{:.2f}".format), ""]] * ("averages" in quirks)
    rows = [
        ["id", *truth, "remarks"],
        *above,
        *rows,
        *[[""] * 7] * ("blank rows" in quirks),
        *below,
    ]
    rows = [row[-1:] + row[:-1] for row in rows] if "remarks first" in quirks else rows
    rows = [["Exam"]] * ("title" in quirks) + rows
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "quirks.csv"
    plain = "\n".join(map(separator.join, rows))
    path.write_text(text.getvalue() if is_escaped else plain, newline="")
    is_readable = all(column in (0, 6) for _, column, _ in marks) if is_escaped else not marks
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(text_files, "_SMALL_FILE", 0 if is_large else 10**6)
            frame = read_responses(path)
    except InputError:
        assert not is_readable
    else:
        pd.testing.assert_frame_equal(frame, truth)
