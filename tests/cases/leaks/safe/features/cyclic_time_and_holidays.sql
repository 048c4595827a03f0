-- why: It reads as_of and a literal list of holidays.
{{ feature(entity=[]) }}
with holidays(holiday, holiday_name) as (
    values (date '2024-01-01', 'new year'), (date '2024-03-29', 'good friday'), (date '2024-04-01', 'easter monday'), (date '2024-05-06', 'may day')
)
select
    s.as_of,
    sin(2 * pi() * hour(s.as_of) / 24) as hour_sin,
    cos(2 * pi() * extract(doy from s.as_of) / 365.25) as season_cos,
    last_day(s.as_of) - s.as_of::date as days_to_month_end,
    strftime(s.as_of, '%Y') || '-Q' || quarter(s.as_of) as fiscal_quarter,
    h.holiday_name is not null as is_holiday,
    (select min(n.holiday) from holidays n where n.holiday > s.as_of::date) - s.as_of::date as days_to_holiday
from {{ spine() }} s
left join holidays h on h.holiday = s.as_of::date
