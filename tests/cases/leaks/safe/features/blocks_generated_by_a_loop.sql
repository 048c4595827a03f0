-- why: Every generated CTE carries the bound for its own source.
{{ feature(entity="customer_id") }}
{% set blocks = [
    {"name": "inv", "table": "invoices", "clock": "issued_at", "value": "amount"},
    {"name": "evt", "table": "events", "clock": "loaded_at", "value": "seconds"},
    {"name": "req", "table": "requests", "clock": "as_of", "value": "requested_amount"},
] %}
with
{% for b in blocks %}{% for days in [14, 56] %}
{{ b.name }}_{{ days }} as (
    select s.customer_id, s.as_of,
        {% for fn in ["sum", "max"] %}{{ fn }}(x.{{ b.value }}) as {{ b.name }}_{{ fn }}_{{ days }}d{{ ", " if not loop.last }}{% endfor %}
    from {{ spine() }} s
    join {{ ref(b.table) }} x
        on x.customer_id = s.customer_id and x.{{ b.clock }} < s.as_of and x.{{ b.clock }} >= s.as_of - interval ({{ days }}) day
    group by all
),
{% endfor %}{% endfor %}
assembled as (
    select *
    from {{ spine() }}
    {% for b in blocks %}{% for days in [14, 56] %}
    left join {{ b.name }}_{{ days }} using (customer_id, as_of)
    {% endfor %}{% endfor %}
)
from assembled
