"""The part that each column of a table plays, from the user's options and the first rows."""

from typing import Any

from irtstudy.errors import InputError, listed
from irtstudy.names import are_in_natural_order, as_ranges, find_name, folded, select, words
from irtstudy.reading.answer_key import key_answers, key_by_item
from irtstudy.reading.cells import Coding
from irtstudy.reading.columns import Profile, find_id, find_items
from irtstudy.reading.long_form import Widened
from irtstudy.reading.table import Table


class Selection:
    """`faults` and `fix` say what is in doubt, to be told with whatever else is wrong."""

    def __init__(
        self,
        table: Table,
        coding: Coding,
        id: Any,
        items: Any,
        key: Any,
        expected: Any,
        facts: list[int],
    ) -> None:
        batches = (batch for batch in table.batches() if batch and len(batch[0]))
        if (first := next(batches, None)) is None:
            raise InputError(f"{table.label} has no rows of answers.")
        names, keys, is_long = table.names, list(map(folded, table.names)), type(table) is Widened
        self.profiles = [Profile(*pair, coding) for pair in zip(names, first, strict=True)]
        self.id = 0 if is_long else None if id is None else find_name(str(id), names, "--id")
        free = {i: p for i, p in enumerate(self.profiles) if i != self.id and (p.name or p.filled)}
        self.facts, free = facts, {i: p for i, p in free.items() if i not in facts}
        found, doubtful = [i for i in free if is_long or names[i] != "id"], list[int]()
        if items is not None:
            found = [i for i in select(items, names, "--items") if i in free]
        elif not (is_long or table.has_only_items):
            is_whole = len(first[0]) == len(self.profiles[0].index) and not next(batches, None)
            found, doubtful = find_items(free, is_whole)
            # A key's length settles whether empty and doubtful columns count.
            for choice in (sorted(found + doubtful), [i for i in found if free[i].filled], found):
                if key and len(choice) == len(key_answers(key)):
                    found, doubtful = choice, []
            if expected is None and ("item" in keys or len(found) < 1 + (len(free) > 2)):
                raise InputError(
                    f"{table.label} has no column for each item. If each row is one answer, name "
                    "the id, item and response with --long. If cells hold the options chosen, give "
                    f"--key. Otherwise give --items. The columns are {listed(names)}."
                )

        places = {keys[i]: i for i in (free if items is None else found)}
        self.absent = [name for name in expected or () if folded(name) not in places]
        self.items = [name for name in expected or () if folded(name) in places]
        self.columns = [places[folded(name)] for name in self.items]
        if expected is None:
            self.columns, self.items = sorted(found), [names[i] for i in sorted(found)]
        others = {i: p for i, p in free.items() if i not in self.columns}
        if self.id is None:
            self.id = find_id(others, [free[i] for i in self.columns], table.index is None)
        titles = {i: names[i] or f"column {i + 1}" for i in others if i != self.id}
        self.left_out = list(titles.values())
        self.unexpected = [titles[i] for i in found if i in titles]

        self.fix, self.faults = dict[str, str](), []
        for name in dict.fromkeys(keys[i] for i in self.columns + facts):
            if len(same := [str(i + 1) for i, k in enumerate(keys) if k == name]) > bool(name):
                fault = f"the name of column {listed(same)} is '{name}'. Give each its own."
                self.faults.append(f"{table.label}, header: {fault}")
        if expected is None and (unclear := listed([titles[i] for i in doubtful if i in titles])):
            self.fix["items"] = as_ranges(found, names)
            self.faults += [f"{table.label}: {unclear} may or may not be items. Give --items."]
        order, doubt = [names[i] for i in found], ""
        if is_long and len(words(items)) != len(found) and not are_in_natural_order(order):
            doubt = "in long form may be chance"
        elif items is None and self.columns != sorted(self.columns):
            doubt = "is not that of the calibration or model"
        self.key = key_by_item(key, order, doubt, self.items)
        # A few new persons cannot show what an item is worth, but its calibration may know.
        self.points, known = dict[str, str](), expected if isinstance(expected, dict) else {}
        for item, p in zip(self.items, map(free.__getitem__, self.columns), strict=True):
            is_sure = not known or p.counts[p.points or ""] > 2
            p.points = known[item] if known.get(item) in p.counts else p.points if is_sure else None
            self.points |= {item: p.points} if p.points else {}
