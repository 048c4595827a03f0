-- Who will start dialysis within a year? Every six months, the calendar takes each patient then under care.
-- The test split spans five years, so that one model can be followed from period to period.
{{ dataset(
    key="patient_id",
    features=["latest_lab", "lab_trend"],
    labels=["dialysis"],
    splits={
        "train": ["2013-01-01", "2018-12-31"],
        "calibration": ["2019-01-01", "2020-12-31"],
        "test": ["2021-01-01", "2025-12-31"],
    },
    data_through="2025-12-31",
    periods={
        "2021-22": ["2021-01-01", "2022-12-31"],
        "2023-25": ["2023-01-01", "2025-12-31"],
    },
    subgroups=["site", "diabetes"],
) }}
select
    p.patient_id,
    k.as_of,
    year(k.as_of) - p.birth_year as age,
    p.site,
    p.diabetes
from {{ calendar("2013-01-01", "2025-07-01", "6 months") }} as k
join {{ ref("patients") }} as p
    on p.enrolled_date < k.as_of
    and {{ still_open("p.exit_date", "k.as_of") }}
