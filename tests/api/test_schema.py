"""Generated requests against the API's own description."""

import json

import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from accounts.models import Token
from dashboard.api.root import api
from tests.factories import poll_all, watch

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def test_no_request_gets_a_500_or_an_undescribed_answer(live_server, transactional_db, vendor):
    watch(vendor, used={"search": 1100}, overage=True, cap="5")
    poll_all()
    tokens = {scope: Token(name="t", scope=scope).issue() for scope in Token.Scope}
    described = api.get_openapi_schema()
    schema = schemathesis.openapi.from_file(json.dumps(described, default=str))
    cases = [
        operation.ok().as_strategy(generation_mode=mode)
        for operation in schema.get_all_operations()
        for mode in schemathesis.GenerationMode
    ]

    @settings(max_examples=120, suppress_health_check=list(HealthCheck))
    @given(st.one_of(cases), st.booleans())
    def request(case, real_account):
        if real_account and isinstance(case.query, dict):
            case.query["account"] = "acme"
        token = tokens["ingest" if case.path.endswith("events") else "read"]
        response = case.call(base_url=live_server.url, headers={"Authorization": f"Bearer {token}"})
        case.validate_response(response, checks=CHECKS)

    request()
