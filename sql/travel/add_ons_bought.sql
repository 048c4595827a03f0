-- Five targets from one label: whether each add-on was bought by the end of the departure date.
-- The lower bound needs `::date` too, or it would drop what is bought on the day of booking.
{{ label(entity="booking_id", matures_at="departure_date") }}
select
    s.booking_id,
    s.as_of,
    {% for add_on in var("add_ons") %}
    count(p.add_on) filter (where p.add_on = '{{ add_on }}') > 0 as bought_{{ add_on }},
    {% endfor %}
from {{ spine() }} as s
left join {{ ref("add_on_purchases") }} as p
    on p.booking_id = s.booking_id
    and p.purchase_date >= s.as_of::date
    and p.purchase_date <= s.matures_at
group by all
