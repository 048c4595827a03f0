-- why: Functions of as_of alone read no data.
{{ feature(entity=[]) }}
select as_of, isodow(as_of) as weekday_number, last_day(as_of) - as_of::date as days_to_month_end
from {{ spine() }}
