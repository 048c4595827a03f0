"""Travellers with lasting tastes, their bookings and the add-ons that they buy before departure."""

import datetime as dt
from dataclasses import dataclass

from .chance import Chance
from .table import Table, days, each_day, office_hours

FIRST_DAY, LAST_DAY = dt.date(2023, 7, 1), dt.date(2025, 12, 31)
FEWER_FREE_BAGS = dt.date(2025, 7, 1)
TYPICAL_FARES = {"domestic": 90, "regional": 190, "long_haul": 620}
ADD_ONS = ("bag", "seat", "meal", "insurance", "lounge")


@dataclass(frozen=True)
class Traveller:
    id: str
    since: dt.date
    on_business: bool
    daily_rate: float
    no_show_log_odds: float
    tastes: dict[str, float]


@dataclass(frozen=True)
class Trip:
    route: str
    party_size: int
    lead_days: int


def tables(chance: Chance) -> list[Table]:
    travellers = [_traveller(chance, number) for number in range(1, 1201)]
    bookings, purchases = Table("bookings"), Table("add_on_purchases")
    for day in each_day(FIRST_DAY, LAST_DAY):
        for traveller in travellers:
            if traveller.since <= day and chance.happens(traveller.daily_rate):
                trip = _trip(chance, traveller)
                _buy_add_ons(chance, traveller, trip, day, bookings.next_id, purchases)
                _book(chance, traveller, trip, day, bookings)
    return [bookings, purchases]


def _traveller(chance: Chance, number: int) -> Traveller:
    on_business = chance.happens(0.2)
    return Traveller(
        id=f"T{number:04}",
        since=FIRST_DAY + days(chance.integer(-1500, (LAST_DAY - FIRST_DAY).days)),
        on_business=on_business,
        daily_rate=chance.skewed(1 / 75 if on_business else 1 / 230, 0.5),
        no_show_log_odds=chance.normal(-3, 1.2),
        tastes={add_on: chance.normal(0, 1.2) for add_on in ADD_ONS},
    )


def _trip(chance: Chance, traveller: Traveller) -> Trip:
    return Trip(
        route=chance.weighted({"domestic": 4, "regional": 4, "long_haul": 2}),
        party_size=1 if traveller.on_business else chance.weighted({1: 3, 2: 4, 3: 1.5, 4: 1.5}),
        lead_days=1 + round(chance.skewed(7 if traveller.on_business else 22, 0.7)),
    )


def _book(chance: Chance, traveller: Traveller, trip: Trip, day: dt.date, bookings: Table) -> None:
    departure = day + days(trip.lead_days)
    closed = departure + days(chance.integer(1, 4))
    attendance = "no_show" if chance.happens_at_log_odds(traveller.no_show_log_odds) else "flown"
    bookings.add(
        booking_id=bookings.next_id,
        traveller_id=traveller.id,
        booked_at=office_hours(day, chance.integer(0, 900)),
        departure_date=departure,
        route=trip.route,
        party_size=trip.party_size,
        fare=round(trip.party_size * chance.skewed(TYPICAL_FARES[trip.route], 0.3)),
        closed_date=closed if closed <= LAST_DAY else None,
        attendance=attendance if closed <= LAST_DAY else None,
    )


def _buy_add_ons(
    chance: Chance, traveller: Traveller, trip: Trip, day: dt.date, booking_id: int, purchases: Table
) -> None:
    far, companions = trip.route == "long_haul", trip.party_size - 1
    log_odds = {
        "bag": -2.0 + 2.3 * far + 0.8 * companions + 0.7 * (day >= FEWER_FREE_BAGS),
        "seat": -1.9 + 1.2 * far + 0.9 * companions,
        "meal": -2.0 + 2.2 * far - 1.0 * (trip.route == "domestic"),
        "insurance": -2.6 + 1.2 * far + 0.025 * trip.lead_days - 1.0 * traveller.on_business,
        "lounge": -3.6 + 1.0 * far + 2.0 * traveller.on_business,
    }
    for add_on in ADD_ONS:
        bought = day + days(chance.integer(0, trip.lead_days))
        if chance.happens_at_log_odds(log_odds[add_on] + traveller.tastes[add_on]) and bought <= LAST_DAY:
            purchases.add(booking_id=booking_id, add_on=add_on, purchase_date=bought)
