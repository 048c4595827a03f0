"""A kidney clinic's patients, followed until dialysis, death or loss to follow-up. Not a medical model."""

import datetime as dt
from dataclasses import dataclass

from .chance import Chance, exp
from .table import Table, days

FIRST_DAY, LAST_DAY = dt.date(2012, 1, 1), dt.date(2025, 12, 31)
NEW_TREATMENT = dt.date(2023, 1, 1)
YEARLY_LOSS = {"north": 0.04, "central": 0.05, "south": 0.12}
STEP_DAYS = 30


@dataclass
class Patient:
    id: str
    enrolled: dt.date
    birth_year: int
    site: str
    diabetes: bool
    egfr: float
    """True kidney function, which a laboratory measures with noise."""
    yearly_decline: float


def tables(chance: Chance) -> list[Table]:
    patients, results = Table("patients"), Table("lab_results")
    for offset in sorted(chance.integer(0, (LAST_DAY - FIRST_DAY).days) for _ in range(2200)):
        patient = _patient(chance, patients.next_id, FIRST_DAY + days(offset))
        exit_date, exit_reason = _follow(chance, patient, results)
        patients.add(
            patient_id=patient.id,
            enrolled_date=patient.enrolled,
            birth_year=patient.birth_year,
            site=patient.site,
            diabetes=str(patient.diabetes).lower(),
            exit_date=exit_date,
            exit_reason=exit_reason,
        )
    return [patients, results]


def _patient(chance: Chance, number: int, enrolled: dt.date) -> Patient:
    years_on = enrolled.year - FIRST_DAY.year
    diabetes = chance.happens(0.25 + 0.015 * years_on)
    return Patient(
        id=f"P{number:04}",
        enrolled=enrolled,
        birth_year=enrolled.year - round(min(92, max(20, chance.normal(62 + 0.4 * years_on, 11)))),
        site=chance.weighted({"north": 4, "central": 4, "south": 2}),
        diabetes=diabetes,
        egfr=max(15, chance.normal(38, 10)),
        yearly_decline=chance.skewed(3.5 if diabetes else 2, 0.5),
    )


def _follow(chance: Chance, patient: Patient, results: Table) -> tuple[dt.date | None, str | None]:
    """Step through the patient's time in the clinic, and return when and how it ended, if it has."""
    day, next_test = patient.enrolled, patient.enrolled + days(chance.integer(0, 90))
    while day <= LAST_DAY:
        if next_test <= day:
            _test(chance, patient, day, results)
            next_test = day + days(chance.integer(150, 330))
        for reason, yearly_rate in _hazards(patient, day).items():
            if chance.happens(yearly_rate * STEP_DAYS / 365):
                ended = day + days(chance.integer(1, STEP_DAYS))
                return (ended, reason) if ended <= LAST_DAY else (None, None)
        patient.egfr = max(5, patient.egfr - patient.yearly_decline * STEP_DAYS / 365)
        day += days(STEP_DAYS)
    return None, None


def _hazards(patient: Patient, day: dt.date) -> dict[str, float]:
    treatment = 0.6 if day >= NEW_TREATMENT else 1
    return {
        "dialysis": 0.08 * treatment * exp(0.1 * (30 - patient.egfr) + 0.3 * patient.diabetes),
        "death": 0.05 * exp(0.06 * (day.year - patient.birth_year - 68) + 0.3 * patient.diabetes),
        "lost": YEARLY_LOSS[patient.site],
    }


def _test(chance: Chance, patient: Patient, day: dt.date, results: Table) -> None:
    reported = day + days(chance.integer(20, 60) if chance.happens(0.1) else chance.integer(0, 4))
    egfr = max(2, chance.normal(patient.egfr, 3))
    if reported <= LAST_DAY:
        results.add(patient_id=patient.id, sample_date=day, report_date=reported, egfr=f"{egfr:.1f}")
