-- The share of the traveller's earlier bookings that had each add-on by as_of.
-- The query makes two hops, and each needs its own bound: an old booking can still gain an add-on tomorrow.
{{ feature(entity="traveller_id") }}
select
    s.traveller_id,
    s.as_of,
    {% for add_on in var("add_ons") %}
    count(p.add_on) filter (where p.add_on = '{{ add_on }}')
        / nullif(count(distinct b.booking_id), 0) as {{ add_on }}_rate,
    {% endfor %}
from {{ spine() }} as s
left join {{ ref("bookings") }} as b
    on b.traveller_id = s.traveller_id
    and b.booked_at < s.as_of
left join {{ ref("add_on_purchases") }} as p
    on p.booking_id = b.booking_id
    and p.purchase_date < s.as_of::date
group by all
