-- The open-item idiom: as of the cutoff, the item had not ended. Each half leaks alone: `is null` says that the item
-- never ends, and `>=` that it will. Together they say only "not yet".
{% macro still_open(ended, as_of="s.as_of") -%}
({{ ended }} is null or {{ ended }} >= {{ as_of }})
{%- endmacro %}
