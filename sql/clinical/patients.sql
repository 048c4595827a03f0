-- A kidney clinic's patients. The facts are as recorded at enrolment. Each patient leaves at most once,
-- by dialysis, death or loss to follow-up, and the reason is unknown until then.
{{ source(
    key="patient_id",
    event_time="enrolled_date",
    facts=["birth_year", "site", "diabetes"],
    outcomes={"exit_date": ["exit_reason"]},
) }}
select * from {{ seed("patients") }}
