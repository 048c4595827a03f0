-- How often the traveller has failed to turn up. closed_date is a DATE and as_of has a time of day, so the bound
-- needs `::date`: records that close "some time today" may not have closed yet.
{{ feature(entity="traveller_id") }}
select
    s.traveller_id,
    s.as_of,
    count(b.booking_id) filter (where b.attendance = 'no_show') as no_shows,
    {{ share("b.attendance = 'no_show'") }} as no_show_rate
from {{ spine() }} as s
left join {{ ref("bookings") }} as b
    on b.traveller_id = s.traveller_id
    and b.booked_at < s.as_of
    and b.closed_date < s.as_of::date
group by all
