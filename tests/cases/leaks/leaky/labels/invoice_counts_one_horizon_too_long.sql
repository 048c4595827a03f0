-- why: The loop's last window is two days longer than the horizon.
{{ label(entity="customer_id", horizon="28 days") }}
select
    s.customer_id,
    s.as_of,
    {% for days in [7, 14, 30] %}
    count(*) filter (where i.issued_at < s.as_of + interval {{ days }} day) as invoices_next_{{ days }}d,
    {% endfor %}
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at >= s.as_of
group by all
