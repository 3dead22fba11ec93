"""Model-made pen strokes for the ten digits in their common forms, with seeded variation.

A form is points on a 100×100 pad, y downward. The pen curves through them, turns sharply at "|" and lifts at ";".
`engine.drawing` was tuned on TUNING alone. Keep it so, and HELD_OUT says how it does on drawings that it has not seen.
"""

import numpy as np

TUNING = {
    "0 oval": "50,10 30,22 24,50 31,79 50,90 69,79 76,50 70,22 50,10",
    "0 narrow": "54,10 38,22 32,52 37,82 50,90 63,76 67,44 62,17 46,13",
    "0 round": "50,12 22,24 13,50 23,78 50,88 78,77 87,50 77,23 50,12",
    "1 plain": "50,10 50,90",
    "1 flag": "32,32 55,10 | 55,90",
    "1 long flag": "22,52 62,10 | 60,90",
    "1 foot": "33,27 51,10 | 51,90 ; 30,90 72,90",
    "1 foot, small flag": "40,20 50,10 | 50,90 ; 35,90 65,90",
    "1 foot, wide": "28,30 50,10 | 50,88 ; 22,89 78,88",
    "2 plain": "27,28 36,13 54,10 69,22 66,42 46,66 25,90 | 77,90",
    "2 looped": "28,26 42,11 62,14 68,36 56,66 36,88 22,84 28,71 46,75 62,87 78,88",
    "2 angular": "26,18 50,10 70,18 | 26,88 | 76,86",
    "3 round": "28,20 48,10 67,19 65,37 45,48 | 66,55 72,73 54,89 26,82",
    "3 flat top": "28,11 70,11 | 44,44 | 65,49 72,70 54,89 26,82",
    "3 deep": "25,16 52,10 70,25 58,43 35,48 | 62,52 75,70 56,88 24,88",
    "4 open": "30,10 26,55 | 76,55 ; 64,10 64,90",
    "4 open, slanting": "42,10 20,62 | 80,62 ; 62,30 60,90",
    "4 closed": "62,90 62,10 | 20,64 | 80,64",
    "4 closed, high": "60,10 22,56 | 78,56 ; 60,10 60,90",
    "4 three strokes": "28,10 28,50 ; 28,50 70,50 ; 70,10 70,90",
    "4 three strokes, crossed": "32,12 24,52 ; 22,52 80,51 ; 66,10 65,90",
    "4 cup": "28,10 26,38 36,52 54,50 68,36 | 70,10 | 67,90",
    "5 plain": "72,10 34,10 | 30,46 | 52,40 70,53 70,76 50,90 26,82",
    "5 two strokes": "35,12 30,48 | 50,44 68,56 66,78 46,90 27,84 ; 35,12 75,10",
    "5 like an S": "70,13 46,10 31,24 38,42 62,53 70,73 52,89 27,84",
    "6 round": "66,13 46,14 30,40 27,70 44,90 66,84 72,64 56,49 38,53 28,66",
    "6 straight": "58,10 38,40 28,70 42,89 64,85 70,66 54,54 32,62",
    "6 small loop": "52,10 35,36 30,68 42,88 62,88 68,72 54,64 42,74 42,88",
    "7 plain": "24,11 76,11 | 42,90",
    "7 bar": "24,11 74,11 | 44,90 ; 38,52 78,52",
    "7 hook": "25,26 26,11 | 74,11 | 58,48 50,90",
    "7 steep": "26,13 68,10 | 60,90",
    "8 crossed": "68,22 50,10 32,20 36,38 62,57 71,76 50,90 29,76 38,57 62,39 68,22",
    "8 two rings": "50,10 33,18 33,38 50,47 67,38 67,18 50,10 ; 50,47 29,57 29,80 50,90 71,80 71,57 50,47",
    "8 open top": "62,12 42,11 30,25 44,44 62,64 60,86 40,88 33,72 50,46 74,18",
    "9 straight": "70,20 52,10 32,18 28,37 44,49 62,42 70,20 | 68,90",
    "9 curled": "70,24 54,10 33,16 28,36 46,49 64,42 71,24 | 71,60 60,85 42,90 28,81",
    "9 leaning": "72,18 54,10 33,20 30,38 48,44 72,22 | 48,90",
}

HELD_OUT = {
    "0 egg": "48,14 33,30 27,60 37,84 56,86 71,64 69,32 56,15 42,18",
    "0 unclosed": "44,12 27,30 24,62 40,87 62,84 76,56 72,26 56,12",
    "0 tall": "50,6 35,15 30,50 35,85 50,94 65,85 70,50 65,15 50,6",
    "1 plain": "53,14 51,50 48,86",
    "1 flag": "35,36 48,25 58,12 | 56,88",
    "1 foot": "36,30 53,14 | 52,84 ; 33,85 71,84",
    "1 foot, curved flag": "30,26 42,20 52,8 | 52,92 ; 28,92 76,92",
    "1 foot, no flag": "50,12 50,86 ; 34,87 67,86",
    "2 swan": "30,34 33,18 50,12 66,20 67,38 40,66 29,86 | 52,84 74,86",
    "2 looped": "30,22 50,12 67,24 64,52 46,80 29,86 25,75 40,70 58,80 75,90",
    "2 wide": "20,30 34,15 58,14 72,30 58,54 20,85 | 82,85",
    "3 round": "32,24 44,13 62,15 67,30 48,47 | 64,52 70,68 60,84 42,87 30,77",
    "3 flat top": "30,14 68,13 | 47,42 | 68,54 67,76 48,87 29,85",
    "3 narrow": "36,13 56,11 63,28 44,47 | 62,56 64,77 50,89 33,88",
    "4 open": "34,14 30,36 25,58 | 78,57 ; 62,16 62,88",
    "4 open, short stem": "36,12 24,56 | 74,54 ; 58,34 58,90",
    "4 closed": "64,12 22,62 | 82,62 ; 64,12 64,88",
    "4 closed, one stroke": "76,68 24,68 | 58,10 | 59,92",
    "4 three strokes": "30,14 29,54 ; 29,54 74,53 ; 68,13 68,88",
    "4 three strokes, square": "27,12 27,48 ; 27,49 68,49 ; 69,12 69,86",
    "5 plain": "70,14 37,14 | 33,47 | 54,43 69,58 65,79 46,87 30,78",
    "5 two strokes": "33,14 32,44 | 56,42 73,60 62,84 40,88 25,76 ; 34,13 71,14",
    "5 square": "72,12 30,12 | 30,48 | 58,48 70,66 58,86 28,87",
    "6 round": "68,20 54,11 36,26 29,58 36,83 54,88 69,73 63,53 45,50 30,62",
    "6 straight": "62,10 42,34 31,64 38,86 58,88 68,72 58,56 34,60",
    "6 upright": "40,10 31,44 33,76 52,89 71,76 66,57 48,56 35,72",
    "7 plain": "28,16 74,14 | 46,88",
    "7 bar": "27,14 72,14 | 40,88 ; 36,54 72,52",
    "7 curved": "22,14 48,14 77,12 | 58,40 47,66 43,90",
    "8 crossed": "64,18 48,11 35,24 46,43 64,62 65,82 47,89 33,76 45,52 63,33 64,18",
    "8 two rings": "50,12 36,19 37,37 50,44 63,37 64,19 50,12 ; 50,44 31,56 30,77 50,89 70,77 69,56 50,44",
    "8 wide": "72,24 52,12 28,22 34,41 66,56 76,75 52,88 25,77 34,57 64,42 72,24",
    "9 straight": "66,18 48,12 32,24 34,43 52,46 67,30 | 67,14 | 65,88",
    "9 curled": "68,30 58,13 38,14 30,32 42,48 60,45 69,30 | 67,62 54,85 32,85",
    "9 one curve": "66,40 46,50 29,38 33,16 54,11 69,26 66,56 52,90",
}

_POINTS_PER_BEND = 5


def _curve(points):
    """A Catmull-Rom spline through the points."""
    padded = np.r_[[2 * points[0] - points[1]], points, [2 * points[-1] - points[-2]]]
    t = np.linspace(0, 1, _POINTS_PER_BEND + 1)[1:, None]
    weights = t ** np.arange(4) @ np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    return np.concatenate([weights @ padded[start : start + 4] for start in range(len(points) - 1)])


def _stroke(text, rng):
    line = None
    for part in text.split("|"):
        points = np.array([point.split(",") for point in part.split()], float)
        points += rng.normal(0, 1.5, points.shape)
        line = np.r_[points[:1], _curve(points)] if line is None else np.r_[line, _curve(np.r_[line[-1:], points])]
    return line + rng.normal(0, 0.4, line.shape)


def drawn(form, rng):
    """The form as the pad would report it, at some slant, tilt, size, aspect and place, from an unsteady hand."""
    slant, tilt = rng.uniform(-0.1, 0.3), rng.uniform(-0.08, 0.08)
    shape = np.array([[rng.uniform(0.75, 1.2), tilt], [-slant, 1]]) * rng.uniform(0.5, 1)
    centre = rng.uniform(45, 55, 2)
    strokes = [(_stroke(text, rng) - 50) @ shape + centre for text in form.split(";")]
    return [stroke.clip(0, 100).round().astype(int).tolist() for stroke in strokes]


def drawings(forms, each, seed):
    """(the form's name, its digit, strokes), `each` times for every form."""
    rng = np.random.default_rng(seed)
    return [(name, int(name[0]), drawn(form, rng)) for name, form in forms.items() for _ in range(each)]
