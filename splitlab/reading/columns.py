"""Give one column its type, and report whatever that changed."""

import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array
from engine.cells import MISSING_WORDS, as_text, read_date, unwrap
from engine.encoding import Recipe, to_moment
from engine.inputs import Kind
from splitlab.problems import counted, listed, quoted
from splitlab.reading.cells import Note, ReadOptions, on_lines
from splitlab.reading.dates import MONTH_OF_YEAR, are_clock_or_calendar, are_months, find_dates, read_months
from splitlab.reading.numbers import (
    LARGEST_EXACT,
    Decimal,
    are_codes,
    matches,
    parse_numbers,
    plain_numbers,
)
from splitlab.reading.spellings import case_variants, only_typing

_MISSING = pa.array(sorted(MISSING_WORDS))
_MOST_REMEMBERED_STRAYS = 50


@dataclass
class ColumnReader:
    """`decimal` is the mark that the whole file shows, if it shows one. `kind` and `recipe` may be known already."""

    name: str
    lines: Array
    options: ReadOptions
    decimal: Decimal | None
    doubt_points: bool
    kind: Kind | None = None
    verbatim: bool = False
    recipe: Recipe = field(default_factory=Recipe)
    notes: list[Note] = field(default_factory=list)

    def read(self, column: pa.ChunkedArray) -> Array | pd.Series:
        if column.type != pa.string():
            values = column.to_numpy()
            if (
                np.fmin.reduce(values) > -LARGEST_EXACT
                and np.fmax.reduce(values) < LARGEST_EXACT
                and self._plain_will_do()
            ):
                return _compact(values) if values.dtype.kind == "f" else np.require(values, np.int64, "W")
            column = column.cast(pa.string())
            self.decimal, self.doubt_points = ".", False
        elif self._plain_will_do() and self.decimal != "," and not self.doubt_points:
            numbers = plain_numbers(column)
            if numbers is not None and not _may_be_months(column, numbers):
                return _compact(numbers)
        # From here on, each distinct text is looked at once.
        column = column.fill_null("")
        written = column.dictionary_encode().combine_chunks()
        trimmed = self._unwrapped(pc.utf8_trim_whitespace(written.dictionary)).dictionary_encode()
        self.texts, self.codes = trimmed.dictionary, written.indices.to_numpy()
        if len(self.texts) < len(trimmed):
            self.codes = trimmed.indices.to_numpy()[self.codes]
        self.counts = np.bincount(self.codes, minlength=len(self.texts))
        self.blank = pc.is_in(self.texts, pa.array(["", *self.options.missing])).to_numpy(zero_copy_only=False)
        self.absent = self.blank | pc.is_in(pc.utf8_lower(self.texts), _MISSING).to_numpy(zero_copy_only=False)
        for attempt in (self._as_numbers, self._as_dates):
            if (result := attempt()) is not None:
                return result
        texts = self._as_text()
        return pd.Series(column if texts.equals(written.dictionary) else texts.take(self.codes), dtype="str")

    def _unwrapped(self, texts: pa.Array) -> pa.Array:
        if not (self.recipe.quoted or self.recipe.ended):
            return texts
        return pa.array(
            [unwrap(text, self.recipe.quoted, self.recipe.ended) for text in texts.to_pylist()], pa.string()
        )

    def _plain_will_do(self) -> bool:
        return self.kind in (None, "number") and not self.options.marks_numbers

    def _note(self, text: str) -> None:
        self.notes.append(Note(f"Column {quoted(self.name)} {text}", self.name))

    def _cells(self, marked: Array) -> str:
        examples = listed(map(quoted, self.texts.filter(marked)[:4].to_pylist()), 4)
        return f"{examples} on {on_lines(self.lines[marked[self.codes]])}"

    def _remember_as_missing(self, strays: Array) -> None:
        """So that a model takes this file's own rows from Python too, where any other word is an error."""
        words = self.texts.filter(strays)[:_MOST_REMEMBERED_STRAYS].to_pylist()
        self.recipe = replace(self.recipe, missing=(*self.recipe.missing, *words))

    def _few(self, strays: Array) -> bool:
        """A stray word is rare. One that recurs among few values, like 5more beside 2, 3 and 4, is a category."""
        n_strays, n_good = self.counts[strays].sum(), self.counts[~strays & ~self.absent].sum()
        if np.count_nonzero(~strays & ~self.absent) > 10:
            return bool(n_strays <= max(0.1 * n_good, 3))
        return bool(n_strays == 0 or (n_good >= 3 * n_strays and n_strays <= max(2, 0.01 * n_good)))

    def _are_months(self) -> bool:
        fits = matches(self.texts, MONTH_OF_YEAR)
        if not fits.any() or not self._few(~fits & ~self.absent):
            return False
        return self.kind == "date" or self.decimal == "," or are_months(self.name, self.texts.filter(fits))

    def _as_numbers(self) -> Array | None:
        if self.kind not in (None, "number"):
            return None
        if self.kind is None and 2 * self.counts[~self.absent & ~matches(self.texts, r"\d")].sum() > len(self.codes):
            return None
        if self.kind is None and self._are_months():
            return None
        numbers = parse_numbers(self.texts, self.decimal or ".", insist=self.options.decimal is not None)
        values = np.where(self.absent, np.nan, numbers.values)
        strays, infinite = np.isnan(values) & ~self.absent, np.isinf(values)
        only_words = np.isnan(values).all() and (self.absent & ~self.blank).sum() > 1
        unfit = strays | (numbers.foreign & ~self.absent & (self.options.decimal is not None))
        if self.kind is None and (not self._few(unfit) or len(numbers.units) > 1 or only_words):
            if 0 < self.counts[unfit].sum() < self.counts[~unfit & ~self.absent].sum():
                self._note(f"is mostly numbers, but is read as categories because of {self._cells(unfit)}.")
            return None
        codes = are_codes(self.texts)
        if (
            self.kind is None
            and codes.any()
            and not are_clock_or_calendar(self.name, self.texts.filter(np.isfinite(values)))
        ):
            self._note(
                f"stays text because of {self._cells(codes)}, which a number would spoil. If it is a quantity,"
                " make it a number."
            )
            return None
        self.recipe = replace(self.recipe, decimal_comma=numbers.decimal == ",")
        self._remember_as_missing(strays | infinite)
        if numbers.mixed:
            self._note("has both decimal points and decimal commas. Each is read as a decimal mark; check them.")
        if strays.any():
            self._note(f"is numbers, but has {self._cells(strays)}, read as missing.")
        if infinite.any():
            self._note(f"has an infinity, read as missing: {self._cells(infinite)}.")
        if numbers.units:
            self._note(f"is read as plain numbers, without its {listed(sorted(numbers.units))}.")
        doubtful = numbers.doubtful & (self.decimal is None) & (self.doubt_points | matches(self.texts, ","))
        if doubtful.any():
            first = int(doubtful.argmax())
            self._note(
                f"is ambiguous: {quoted(self.texts[first])} on line {self.lines[(self.codes == first).argmax()]} is"
                " read"
                f" as {as_text(values[first])}. If that is wrong, set the decimal mark."
            )
        return _compact(np.where(infinite, np.nan, values)[self.codes])

    def _as_dates(self) -> Array | None:
        if self.kind not in (None, "date") or (self.kind is None and not matches(self.texts[:50], r"\d").any()):
            return None
        known = self.texts.filter(~self.absent).to_pylist()
        values = np.full(len(self.texts), np.datetime64("NaT", "us"))
        # A model knows the order of day and month that it was trained with.
        trained = self.recipe.date_format or ""
        day_first = self.options.day_first
        if day_first is None and trained.startswith(("%d", "%m")):
            day_first = trained.startswith("%d")
        dates = read_months(known) if self._are_months() else find_dates(known, day_first, insist=self.kind == "date")
        if dates is not None:
            values[~self.absent] = dates.values
            # pandas is only the quick way. Spreadsheets rewrite some cells of a column, or drop their midnight.
            for rest in np.flatnonzero(np.isnat(values) & ~self.absent).tolist():
                with suppress(ValueError, OverflowError):
                    values[rest] = to_moment(read_date(self.texts[rest].as_py(), dates.own_format) or 0)
        strays = np.isnat(values) & ~self.absent
        if self.kind is None and (dates is None or not self._few(strays)):
            return None
        if dates is not None and dates.ambiguous:
            question = f"Column {quoted(self.name)} has dates like {quoted(known[0])}: is the day or the month first?"
            self.notes.append(Note(f"{question} Until you say, they stay text.", self.name, "day_first"))
            return None
        if strays.any():
            self._note(f"is dates, but has {self._cells(strays)}, read as missing.")
        if dates is not None and "%y" in dates.format:
            self._note("has years of two digits, read as 1969 to 2068.")
        self.recipe = replace(self.recipe, date_format=dates.own_format if dates else None)
        self._remember_as_missing(strays)
        return values[self.codes]

    def _as_text(self) -> pa.Array:
        """The category of each distinct text."""
        texts = pc.if_else(self.blank, None, self.texts)
        if self.verbatim:
            return texts
        marks = matches(self.texts, "(?i)^(#?n/?a|nan|null)$") & ~self.blank
        if self.kind == "category" and not are_codes(self.texts).any():
            # Numbers are named as the engine names them, unless that joins two, like 3.1 and 3.10. NA is missing.
            numbers = parse_numbers(self.texts, self.decimal or ".", insist=False)
            known = numbers.values[~(marks | self.blank)]
            if np.isfinite(known).all() and 0 < len(known) == len(np.unique(known)) and not numbers.units:
                texts = pa.array(list(map(as_text, numbers.values)), pa.string(), mask=marks | self.blank)
                self.recipe = replace(self.recipe, decimal_comma=numbers.decimal == ",")
                marks[:] = False
        if not pc.all(pc.string_is_ascii(self.texts)).as_py():
            texts = self._unify_accents(texts)
        if pc.count_distinct(pc.utf8_lower(texts)).as_py() < pc.count_distinct(texts).as_py():
            texts = self._unify_case(texts)
        if marks.any():
            self._note(
                f"keeps {quoted(self.texts[int(marks.argmax())])} as a category"
                f" ({counted(self.counts[marks].sum(), 'row')})."
                " If it means missing, add it to the missing marks."
            )
        return texts

    def _unify_accents(self, texts: pa.Array) -> pa.Array:
        """An accent can be part of its letter, or follow it. Where a column has both ways, they become the first."""
        names = texts.to_pylist()
        changed = {name: to for name in names if name and (to := unicodedata.normalize("NFC", name)) != name}
        folded = Counter(changed.get(name, name).casefold() for name in names if name) if changed else Counter()
        if not any(folded[to.casefold()] > 1 for to in changed.values()):
            return texts
        # The model knows the two regular forms of each category by itself.
        irregular = {name: to for name, to in changed.items() if not unicodedata.is_normalized("NFD", name)}
        self.recipe = replace(self.recipe, merges=irregular)
        return pa.array([changed.get(name, name) for name in names], pa.string())

    def _unify_case(self, texts: pa.Array) -> pa.Array:
        names = texts.to_pylist()
        counts = Counter[str]()
        for name, count in zip(names, self.counts.tolist(), strict=True):
            if name is not None:
                counts[name] += count
        groups = case_variants(counts)
        shown = listed((" / ".join(map(quoted, group)) for group in groups), 3)
        if not dict(self.options.merge_case).get(self.name, only_typing(groups, set(counts))):
            text = f"Column {quoted(self.name)} has values that differ only in case, kept apart: {shown}."
            self.notes.append(Note(text, self.name, "merge_case"))
            return texts
        merges = {other: group[0] for group in groups for other in group[1:]}
        merges |= {raw: merges.get(to, to) for raw, to in self.recipe.merges.items()}
        self.recipe = replace(self.recipe, merges=merges)
        text = f"Column {quoted(self.name)} has several spellings of one word, merged into the first: {shown}."
        self.notes.append(Note(text, self.name, "keep_case"))
        return pa.array([self.recipe.merges.get(name, name) for name in names], pa.string())


def _may_be_months(column: pa.ChunkedArray, numbers: Array) -> bool:
    first = int(np.isfinite(numbers).argmax())
    return bool(matches(column[first : first + 1].combine_chunks(), MONTH_OF_YEAR).any())


def _compact(values: Array) -> Array:
    """Whole numbers without blanks become integers, however the file wrote them."""
    for part in (values[:100], values):
        if not ((part == np.trunc(part)).all() and np.abs(part).max() < LARGEST_EXACT):
            return np.require(values, requirements="W")  # Arrow lends its memory read-only.
    return values.astype(np.int64)
