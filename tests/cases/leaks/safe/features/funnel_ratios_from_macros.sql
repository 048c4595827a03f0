-- why: One macro holds the bound, and the rest only narrow it.
{{ feature(entity="customer_id") }}
{% macro known(alias) %}{{ alias }}.customer_id = s.customer_id and {{ alias }}.loaded_at < s.as_of{% endmacro %}
{% macro ratio(a, b) %}case when {{ b }} = 0 then null else {{ a }}::double / {{ b }} end{% endmacro %}
select
    s.customer_id,
    s.as_of,
{% for kind in ["view", "login", "order"] %}
{% for days in [7, 28] %}
    count(case when e.event_type = '{{ kind }}' and e.occurred_at > s.as_of - to_days({{ days }}) then 1 end) as {{ kind }}_{{ days }}d,
{% endfor %}
{% endfor %}
    {{ ratio("order_28d", "view_28d") }} as view_to_order,
    {{ ratio("login_7d", "login_28d") }} as login_momentum
from {{ spine() }} s
left join {{ ref("events") }} e on {{ known("e") }}
group by s.customer_id, s.as_of
