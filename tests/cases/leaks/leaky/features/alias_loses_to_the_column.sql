-- why: WHERE binds due_at to the table's column, not to the alias of the issue time.
{{ feature(entity="customer_id") }}
with renamed as (
    select s.customer_id, s.as_of, i.issued_at + interval 30 day as due_at
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id
    where due_at - interval 30 day < s.as_of
)
select customer_id, as_of, count(*) as n from renamed group by all
