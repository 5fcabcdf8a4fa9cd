"""What earlier releases stored, which every later one must open whole.

`0.3.0.zip` was written by the code of commit e813fb7. It has that release's unit 1 and settings,
and the gradebook, notebooks and table of a class that was autograded, graded manually
and autograded again:

| Student | Automatic | Manual grades and comments |
|---|---|---|
| quillmara_4101 | 70 | 4, 9, 4 and 8, with "Clear." on question A and "Neat." on exercise 4 |
| ли_4102 | 62 | 3, 12, 4 and 10; exercise 4 is overridden to 5 |
| rowanted_4103 | 70 | question A has 7, and was changed afterwards; the rest is ungraded |
| sagebo_4104 | | an unreadable file |

`0.5.0.zip` was written by the code of commit 251d333, with that release's unit 1 and settings. It
has two Canvas downloads and a roster in `downloads/`. `frequency_order` (10 points) was withdrawn
after grading, and the due date is one day before zed's submission.

| Student | Score of 90 | History |
|---|---|---|
| quillmara_4101 | 87 | question A has 9 and "Clear."; the withdrawn question had 3 and "Almost." |
| ovarntobin_4102 | 90 | an e-mailed correction replaced the Canvas submission |
| brüleéa_4103 | 87 | flagged LATE; exercise 4 is overridden to 5, with "Partly right." |
| vandaskilse_4104 | 78 | resubmitted question A after it was graded, so that grade is stale |
| nixtaloru_4105 | | an unreadable file |
| zed | 90 | collected from the exchange |
"""

import zipfile
from pathlib import Path


def extract_course(release, directory):
    """Write the instructor's course directory that `release` stored into `directory`."""
    with zipfile.ZipFile(Path(__file__).with_name(f"{release}.zip")) as archive:
        archive.extractall(directory)
