"""Mocks of the downloads, exports and imports of learning management systems.

They follow each system's source, including its destructive behavior, and share no code with fnlab.
All names are invented.
"""

import csv
import io
import itertools
import re
import zipfile
from datetime import datetime, timedelta
from typing import NamedTuple

FIRST_NAMES = ["Mara", "Tobin", "Éa", "Ilse", "Oru", "明", "Zed", "Ana María", "Вера", "Pim", "Lio"]
LAST_NAMES = [
    "Quill", "O'Varn", "Brüle", "van Dask", "Nix-Tal", "岚", "Ferro", "Ульм", "Oak3", "Sool",
    "Wend", "Yarrow", "Pell",
]  # fmt: skip
ZIP_EPOCH = datetime(1980, 1, 1)
MOODLE_TIME_FORMAT = "%A, %d %B %Y, %I:%M %p"


class Person(NamedTuple):
    first: str
    last: str
    id: int
    login: str
    email: str

    @property
    def name(self):
        return f"{self.first} {self.last}"


def make_people(count):
    """Return `count` students. Full names repeat after 143."""
    names = zip(range(count), itertools.cycle(FIRST_NAMES), itertools.cycle(LAST_NAMES))
    return [
        Person(first_name, last_name, 4101 + index, f"u_{index}", f"u{index}@example.edu")
        for index, first_name, last_name in names
    ]


def write_zip(path, files, dates=None):
    """Write `files`, a mapping of paths to contents. `dates` maps paths to member dates."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            date = (dates or {}).get(name, ZIP_EPOCH)
            member = zipfile.ZipInfo(name, date.timetuple()[:6])
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return path


def read_zip(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_csv(path, rows, separator=",", encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def make_blackboard_files(title, person, time, filename, content):
    prefix = f"{title}_{person.login}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
    receipt = f"Name: {person.name} ({person.login})\nAssignment: {title}\n"
    return {f"{prefix}.txt": receipt.encode(), f"{prefix}_{filename}": content}


def make_brightspace_files(assignment_id, person, time, filename, content, flat=False):
    timestamp = f"{time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}"
    separator = " - " if flat else "/"
    path = f"{person.id}-{assignment_id} - {person.name} - {timestamp}{separator}{filename}"
    return {path: content, "index.html": b"<table></table>"}


class Canvas:
    """A course.

    `assignments` maps an id to a title and points, and `groups` maps a name to its members.
    `grades` and `comments` are keyed by assignment id and user id; a grade is a number or "EX".
    `late_penalty` is the points that the late policy deducts. With `gpa_scale`, a mapping of
    letters to their minimum scores in descending order, the export has letters.
    """

    def __init__(
        self,
        students,
        assignments,
        groups=None,
        grade_individually=False,
        late_penalty=0,
        gpa_scale=None,
    ):
        self.students = list(students)
        self.assignments = dict(assignments)
        self.groups = groups or {}
        self.grade_individually = grade_individually
        self.late_penalty = late_penalty
        self.gpa_scale = gpa_scale
        self.grades = {}
        self.comments = {}
        self.submissions = {}
        self._attachment_ids = itertools.count(9001)

    def submit(self, assignment, person, files, late=False):
        """Replace the submission of the person and of their group by `files`."""
        attachments = {next(self._attachment_ids): file for file in files.items()}
        for member in self._get_group(person)[1]:
            self.submissions[assignment, member.id] = attachments, late

    def files(self, assignment, anonymous=False):
        """Return the contents of Download Submissions by file name."""
        files = {}
        for person in self.students:
            name = f"{person.last}, {person.first}"
            group_name, members = self._get_group(person)
            if group_name and not self.grade_individually:
                if person != members[0]:
                    continue
                name = group_name
            attachments, is_late = self._get_submission(assignment, person.id)
            parts = []
            if not anonymous:
                parts.append(re.sub(r"\W", "", re.sub(r"_(\d+)_", r"\1", name).lower()))
            if is_late:
                parts.append("LATE")
            parts.append(f"anon_{self._get_anonymous_id(person)}" if anonymous else str(person.id))
            for attachment_id, (file_name, content) in attachments.items():
                files["_".join([*parts, str(attachment_id), file_name])] = content
        return files

    def download(self, assignment, path, anonymous=False):
        return write_zip(path, self.files(assignment, anonymous))

    def export(self, path, separator=",", decimal=".", encoding="utf-8", split_names=False):
        def format_number(number):
            return f"{number:.2f}".replace(".", decimal)

        def format_grade(grade):
            if isinstance(grade, str):
                return grade
            if self.gpa_scale:
                return next(letter for letter, bound in self.gpa_scale.items() if grade >= bound)
            return format_number(grade)

        name_headings = ["LastName", "FirstName"] if split_names else ["Student"]
        student_headings = [*name_headings, "ID", "SIS User ID", "SIS Login ID", "Section"]
        padding = [""] * (len(student_headings) - 1)
        titles = [f"{title} ({number})" for number, (title, _) in self.assignments.items()]
        max_scores = [format_number(points) for _, points in self.assignments.values()]
        rows = [
            [*student_headings, *titles, "Current Score"],
            ["", *padding, *["Manual Posting"] * len(titles), ""],
            ["    Points Possible", *padding, *max_scores, "(read only)"],
        ]
        for person in [*self.students, Person("Test", "Student", 99999, "f00d", "")]:
            names = [person.last, person.first]
            if not split_names:
                names = [", ".join(names)]
            ids = [person.id, f"S{person.id}", person.login]
            grades = [self.grades.get((number, person.id), "") for number in self.assignments]
            rows.append([*names, *ids, "Lab A", *map(format_grade, grades), format_number(0)])
        return write_csv(path, rows, separator, encoding)

    def import_grades(self, content):
        """Apply a CSV file. Fail where Canvas would reject it, or prompt for a row or column."""
        header, *rows = csv.reader(io.StringIO(content.decode()))
        assert "Student" in header[0] and "ID" in header[1] and len(header) > 3
        first_index = header.index("Section") + 1
        assert all("ID" in heading for heading in header[1 : first_index - 1])
        assignments_by_index = {
            index: int(re.fullmatch(r".* \((\d+)\)", title)[1])
            for index, title in enumerate(header)
            if index >= first_index and not re.search("(Current|Final) (Score|Points|Grade)", title)
        }
        assert set(assignments_by_index.values()) <= set(self.assignments)
        for row in rows:
            if "Points Possible" in row[0] or not any(row[:first_index]):
                continue
            person = self._get_student(int(row[1]))
            for index, assignment in assignments_by_index.items():
                self._import_grade(assignment, person, row[index].strip())

    def import_feedback(self, assignment, content):
        """Add each file as a comment of (display name, content). Return the ignored paths."""
        ignored_paths = []
        for path, feedback in read_zip(content).items():
            parts = [part for part in path.rpartition("/")[2].split("_") if part != "LATE"]
            if parts[0] == "anon":
                user_ids = {self._get_anonymous_id(person): person.id for person in self.students}
                user_id = user_ids.get(parts[1])
                attachment_id = int(parts[2])
            else:
                numbers = [int(part) for part in parts if re.fullmatch("[0-9]+", part)]
                user_id, attachment_id = [*numbers, None, None][:2]
            attachments, _ = self._get_submission(assignment, user_id)
            if attachment_id not in attachments or parts[-1].startswith("link"):
                ignored_paths.append(path)
                continue
            display_name, _ = attachments[attachment_id]
            for member in self._get_group(self._get_student(user_id))[1]:
                comments = self.comments.setdefault((assignment, member.id), [])
                comments.append((display_name, feedback))
        return ignored_paths

    def _import_grade(self, assignment, person, cell):
        if cell.upper() == "EX":
            self.grades[assignment, person.id] = "EX"
            return
        members = [person] if self.grade_individually else self._get_group(person)[1]
        for member in members:
            key = assignment, member.id
            if member != person and self.grades.get(key) == "EX":
                continue
            if not cell:
                self.grades.pop(key, None)
                continue
            score = float(re.sub(r"[.,](?=.*[.,])", "", cell).replace(",", "."))
            _, is_late = self._get_submission(*key)
            self.grades[key] = score - self.late_penalty if is_late else score

    def _get_student(self, user_id):
        [person] = [person for person in self.students if person.id == user_id]
        return person

    def _get_submission(self, assignment, user_id):
        return self.submissions.get((assignment, user_id), ({}, False))

    def _get_group(self, person):
        for name, members in self.groups.items():
            if person in members:
                return name, members
        return "", [person]

    @staticmethod
    def _get_anonymous_id(person):
        return f"a{person.id * 7 % 65536:04X}"


class MoodleLanguage(NamedTuple):
    """The worksheet's localized strings. The defaults are English."""

    participant_prefix: str = "Participant "
    identifier: str = "Identifier"
    full_name: str = "Full name"
    email: str = "Email address"
    status: str = "Status"
    group: str = "Group"
    grade: str = "Grade"
    max_grade: str = "Maximum grade"
    workflow_state: str = "Marking workflow state"
    can_be_changed: str = "Grade can be changed"
    submission_modified: str = "Last modified (submission)"
    grade_modified: str = "Last modified (grade)"
    comments: str = "Feedback comments"
    yes: str = "Yes"
    no: str = "No"
    decimal_separator: str = "."


# The translations are plausible, but not copied from the language packs.
ENGLISH = MoodleLanguage()
GERMAN = MoodleLanguage(
    participant_prefix="Teilnehmer/in",
    identifier="ID",
    full_name="Vollständiger Name",
    email="E-Mail-Adresse",
    group="Gruppe",
    grade="Bewertung",
    max_grade="Bestwertung",
    workflow_state="Status des Bewertungsworkflows",
    can_be_changed="Bewertung kann geändert werden",
    submission_modified="Zuletzt geändert (Abgabe)",
    grade_modified="Zuletzt geändert (Bewertung)",
    comments="Feedback als Kommentar",
    yes="Ja",
    no="Nein",
    decimal_separator=",",
)
FRENCH = MoodleLanguage(
    identifier="Identifiant",
    full_name="Nom complet",
    email="Adresse de courriel",
    status="Statut",
    group="Groupe",
    grade="Note",
    max_grade="Note maximale",
    workflow_state="Statut du flux d'évaluation",
    can_be_changed="La note peut être modifiée",
    submission_modified="Dernière modification (travail remis)",
    grade_modified="Dernière modification (note)",
    comments="Feedback par commentaires",
    yes="Oui",
    no="Non",
    decimal_separator=",",
)


class Moodle:
    """One assignment, whose participants are numbered from `start`.

    `groups` maps a group id to its name and members. `grades`, `comments`, `feedback` and `locked`
    are keyed by user id. The clock `now` advances with each submission and grade.
    """

    def __init__(
        self,
        students,
        start=801,
        maximum=100,
        groups=None,
        blind=False,
        language=ENGLISH,
        workflow=False,
    ):
        self.students = list(students)
        self.maximum = maximum
        self.groups = groups or {}
        self.blind = blind
        self.language = language
        self.workflow = workflow
        self.numbers = {person.id: number for number, person in enumerate(self.students, start)}
        self.grades = {}
        self.comments = {}
        self.feedback = {}
        self.locked = set()
        self.submissions = {}
        self.submitted_at = {}
        self.graded_at = {}
        self.now = datetime(2026, 3, 2, 14, 5)

    def submit(self, person, files):
        """Replace the submission of the person, or of their group."""
        submitted_at = self._advance_clock()
        members = self._get_group(person)[2] if self.groups else [person]
        for member in members:
            self.submissions[member.id] = files
            self.submitted_at[member.id] = submitted_at

    def grade(self, person, grade):
        self.grades[person.id] = grade
        self.graded_at[person.id] = self._advance_clock()

    def files(self, use_directories=True):
        """Return the contents of Download all submissions by path."""
        return {path: content for path, content, _ in self._list_members(use_directories)}

    def download(self, path, use_directories=True):
        """Write the zip. Since Moodle 4.1, a member's date is the file's upload time."""
        dates = {name: date for name, _, date in self._list_members(use_directories)}
        return write_zip(path, self.files(use_directories), dates)

    def export(self, path, separator=",", encoding="utf-8-sig"):
        records = [self._build_record(person) for person in self.students]
        rows = [list(records[0]), *(record.values() for record in records)]
        return write_csv(path, rows, separator, encoding)

    def import_grades(self, content, update_newer=False):
        """Apply a worksheet, silently skipping the rows that Moodle skips."""
        language = self.language
        rows = csv.DictReader(io.StringIO(content.decode()))
        required_headings = {language.identifier, language.grade, language.grade_modified}
        assert required_headings <= set(rows.fieldnames)
        students_by_number = {str(self.numbers[person.id]): person for person in self.students}
        for row in rows:
            number = row[language.identifier][len(language.participant_prefix) :]
            person = students_by_number.get(number)
            if person is None:
                continue
            if self._is_stale(person, row[language.grade_modified]) and not update_newer:
                continue
            if row[language.grade] and person.id not in self.locked:
                text = row[language.grade].replace(language.decimal_separator, ".")
                score = float(re.match(r"-?[\d.]*", text)[0] or 0)
                if 0 <= score <= self.maximum and score != self.grades.get(person.id):
                    self.grade(person, score)
            if language.comments in row:
                self.comments[person.id] = row[language.comments]

    def import_feedback(self, content):
        """Attach each file to its participant or group. Return the ignored paths."""
        pattern = r"(?:^|/)[^_/]*_(\d+)_assign(?:submission|feedback)_file[_/](.+)"
        ignored_paths = []
        for path, feedback in read_zip(content).items():
            match = re.search(pattern, path)
            number = int(match[1]) if match and match[2][0] not in ".~" else None
            if self.groups:
                _, members = self.groups.get(number, ("", []))
            else:
                members = [person for person in self.students if self.numbers[person.id] == number]
            for person in members:
                self.feedback.setdefault(person.id, {})[match[2]] = feedback
                self.graded_at[person.id] = self._advance_clock()
            if not members:
                ignored_paths.append(path)
        return ignored_paths

    def _list_members(self, use_directories):
        separator = "/" if use_directories else "_"
        for person in self.students:
            number = self.numbers[person.id]
            name = person.name
            if self.groups:
                number, name, _ = self._get_group(person)
            elif self.blind:
                name = re.sub(r"\W", "", self.language.participant_prefix)
            prefix = re.sub(r"['/]", "", name.replace("_", " "))
            if number:
                prefix += f"_{number}"
            for file_name, content in self.submissions.get(person.id, {}).items():
                path = f"{prefix}_assignsubmission_file{separator}{file_name}"
                yield path, content, self.submitted_at[person.id]

    def _build_record(self, person):
        language = self.language
        graded_at = self.graded_at.get(person.id)
        record = {language.identifier: f"{language.participant_prefix}{self.numbers[person.id]}"}
        if not self.blind:
            record[language.full_name] = person.name
            record[language.email] = person.email
        record[language.status] = "Submitted"
        if self.groups:
            record[language.group] = self._get_group(person)[1]
        record[language.grade] = self._format_grade(self.grades.get(person.id))
        record[language.max_grade] = self._format_grade(self.maximum)
        if self.workflow:
            record[language.workflow_state] = "Not marked"
        record[language.can_be_changed] = language.no if person.id in self.locked else language.yes
        record[language.submission_modified] = "-"
        record[language.grade_modified] = f"{graded_at:{MOODLE_TIME_FORMAT}}" if graded_at else "-"
        record[language.comments] = self.comments.get(person.id, "")
        return record

    def _format_grade(self, grade):
        if grade is None:
            return ""
        return f"{grade:.2f}".replace(".", self.language.decimal_separator)

    def _is_stale(self, person, cell):
        """Return True if the grade is newer than `cell`. Moodle parses only English dates."""
        if person.id not in self.graded_at:
            return False
        if self.language != ENGLISH or cell == "-":
            return True
        exported_at = datetime.strptime(cell, MOODLE_TIME_FORMAT)
        return self.graded_at[person.id] > exported_at + timedelta(minutes=1)

    def _get_group(self, person):
        for group_id, (name, members) in self.groups.items():
            if person in members:
                return group_id, name, members
        grouped = [member for _, members in self.groups.values() for member in members]
        ungrouped = [student for student in self.students if student not in grouped]
        return None, "Default group", ungrouped

    def _advance_clock(self):
        self.now += timedelta(minutes=5)
        return self.now
