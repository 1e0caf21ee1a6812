"""Whether a run can make the product's own database fail."""

from memaccept.adapters.helpers.http import HttpOptions
from memaccept.contract import Adapter
from memaccept.workloads.parts.faults import way_to_cut
from memaccept.workloads.parts.stage import Tools


def database_in_reach(adapter: type[Adapter], tools: Tools, *, single_client: bool, parallel: bool) -> str:
    """The database in words, or else nothing."""
    if tools.database_proxy:  # An outage there would hit the other workers' calls too.
        return "" if parallel else "what `memaccept proxy` stands in front of"
    calls_the_products_server = adapter.Options is not None and issubclass(adapter.Options, HttpOptions)
    if calls_the_products_server or single_client or not way_to_cut(tools):
        return ""
    return f"what the adapter's option `{tools.network_option}` names"
