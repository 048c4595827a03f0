-- why: Only lines added before as_of count, and products never change.
{{ feature(entity="invoice_id") }}
SELECT
    invoice_id,
    as_of,
    COUNT(DISTINCT product_id) AS distinct_products,
    SUM(quantity * list_price) AS basket_list_value,
    SUM(quantity) FILTER (WHERE category ILIKE 'hard%') AS hardware_units,
    ARRAY_TO_STRING(LIST_SORT(LIST_DISTINCT(LIST(category))), '|') AS basket_categories
FROM {{ spine() }}
JOIN {{ ref("invoice_lines") }} USING (invoice_id)
JOIN {{ ref("products") }} USING (product_id)
WHERE added_at < as_of
GROUP BY invoice_id, as_of
