"""Reports an application's calls to Quotaboard.

Reporter(url, token).attach(client, account="acme-prod", application="intake")
"""

from quotaboard_client.describing import Vendor, labelled
from quotaboard_client.reporter import Reporter

__all__ = ["Reporter", "Vendor", "labelled"]
