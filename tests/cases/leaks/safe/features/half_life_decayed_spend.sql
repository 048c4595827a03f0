-- why: The weights depend on the age of invoices that are already issued.
{{ feature(entity="customer_id") }}
{% macro decayed(value, stamp, half_life) -%}
sum({{ value }} * exp(-ln(2) * date_diff('second', {{ stamp }}, s.as_of) / 86400.0 / {{ half_life }}))
{%- endmacro %}
select
    s.customer_id,
    s.as_of,
    {% for days in [7, 30, 90] -%}
    {{ decayed("i.amount", "i.issued_at", days) }} as spend_hl{{ days }}{{ "," if not loop.last }}
    {% endfor %}
from {{ spine() }} s
left join {{ ref("invoices") }} i on s.customer_id = i.customer_id and s.as_of > i.issued_at
group by s.customer_id, s.as_of
