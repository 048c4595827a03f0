-- The share of rows that meet a condition. It is NULL with no rows, so "no history" does not pass for "never".
{% macro share(condition) -%}
avg(({{ condition }})::int)
{%- endmacro %}
