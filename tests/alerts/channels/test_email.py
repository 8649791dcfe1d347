import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dashboard.alerts.channels import KINDS, Fate, web
from dashboard.core.refusal import Refusal
from tests.alerts.channels.sending import NOTICE, crowd, failure, notice, send
from tests.standins.mail import Smtp

ADDRESS = "ops@example.com"


def test_a_letter_has_text_and_html_and_the_same_id_over_retries(smtp):
    send("email", ADDRESS)
    send("email", ADDRESS)
    first, again = smtp.messages
    assert first.recipients == [ADDRESS]
    assert first.subject == "[Quotaboard] Warning: acme-prod · Search is at 81%"
    for part in (first.text, first.html):
        assert "8,120 of 10,000" in part and NOTICE.url in part
    assert first.message["Message-ID"] == again.message["Message-ID"]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\u2028", "\x85"])
def test_a_line_break_in_a_name_never_reaches_a_header(smtp, line_break):
    """D3"""
    send("email", ADDRESS, notice(title=f"Съд{line_break}Bcc: other@example.com"))
    (letter,) = smtp.messages
    assert letter.subject == "[Quotaboard] Warning: Съд Bcc: other@example.com"
    assert letter.message["Bcc"] is None and letter.recipients == [ADDRESS]


def test_markup_in_a_name_stays_text(smtp):
    """S4"""
    name = '<script>x</script> <a href="https://example.com">O\'Neil</a>'
    send("email", ADDRESS, notice(title=name, body=name))
    (letter,) = smtp.messages
    assert letter.text.count(name) == 2
    assert "<script" not in letter.html and 'href="https://example.com' not in letter.html
    assert "&lt;script&gt;" in letter.html


def test_a_huge_digest_counts_what_it_left_out(smtp):
    """D2"""
    send("email", ADDRESS, *crowd(10_000))
    (letter,) = smtp.messages
    assert f"{10_000 - letter.text.count(NOTICE.url):,} more not shown" in letter.text
    assert letter.text.index("the-worst") < letter.text.index("account-")
    assert len(letter.html) < 100_000


def test_with_no_mail_server_the_reason_names_the_setting():
    assert "QUOTABOARD_EMAIL_URL" in failure("email", ADDRESS).reason


@pytest.mark.parametrize("manner", ["hang", "drip"])
def test_a_server_that_never_finishes_its_greeting_times_out(smtp, short_deadline, manner):
    """D6"""
    getattr(smtp, manner)()
    failed = failure("email", ADDRESS)
    assert (failed.reason, failed.fate) == ("Timed out after 0.7 s.", Fate.RETRY)


@pytest.mark.parametrize(
    ("command", "code", "fate"),
    [("RCPT", 550, "broken"), ("RCPT", 450, "retry"), ("DATA", 554, "rejected")],
)
def test_the_reply_code_decides_the_fate(smtp, command, code, fate):
    smtp.fail(f"{code} No", at=command)
    failed = failure("email", ADDRESS)
    assert failed.fate == fate and str(code) in failed.reason


@pytest.fixture
def certificate(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "localhost.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(private + signed.public_bytes(pem))
    return path


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize(("setting", "option"), [("TLS", "tls_context"), ("SSL", "ssl")])
def test_tls_and_the_password_are_checked(settings, monkeypatch, certificate, setting, option):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)

    def sign_in(*arguments):
        return AuthResult(success=arguments[-1].password == b"right", handled=False)

    with Smtp(authenticator=sign_in, auth_require_tls=False, **{option: context}) as smtp:
        settings.EMAIL_CONFIGURED = True
        setattr(settings, f"EMAIL_USE_{setting}", True)
        settings.EMAIL_HOST, settings.EMAIL_PORT = "localhost", smtp.port
        settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "user", "wrong"
        assert "CERTIFICATE_VERIFY_FAILED" in failure("email", ADDRESS).reason
        monkeypatch.setattr(web, "tls", lambda: ssl.create_default_context(cafile=certificate))
        assert "user or password" in failure("email", ADDRESS).reason
        settings.EMAIL_HOST_PASSWORD = "right"
        send("email", ADDRESS)
        assert len(smtp.messages) == 1


@pytest.mark.parametrize("target", ["", "ops", "a@example.com, b@example.com", "a@b.com\nBcc: c"])
def test_anything_but_one_address_is_refused(target):
    with pytest.raises(Refusal, match="one email address"):
        KINDS["email"].check(target)
