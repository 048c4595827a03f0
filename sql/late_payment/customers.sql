-- Customers. Even a look-up table has a clock: a customer is unknown until the contract is signed.
{{ source(key="customer_id", event_time="signed_date", facts=["segment"]) }}
select * from {{ seed("customers") }}
