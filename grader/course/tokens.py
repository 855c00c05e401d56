"""Personal tokens for the API. Only their hashes are kept."""

import hashlib
import secrets

from grader.course.models import Person


def renew(student: Person) -> str:
    """Any earlier one stops working."""
    token = f"grader_{secrets.token_urlsafe(32)}"
    Person.objects.filter(pk=student.id).update(token=_hashed(token))
    return token


def revoke(student: Person) -> None:
    Person.objects.filter(pk=student.id).update(token="")


def owner(token: str) -> Person | None:
    return Person.objects.filter(token=_hashed(token), role=Person.Role.STUDENT).first()


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
