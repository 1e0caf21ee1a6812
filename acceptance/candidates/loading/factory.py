"""Making adapters inside a worker."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from memaccept.candidates.loading.registry import load
from memaccept.candidates.loading.workdir import with_product_workdir
from memaccept.contract import Adapter, Context


@dataclass(frozen=True)
class AdapterFactory:
    reference: str
    options: Mapping[str, Any]
    workflow: Callable[[Adapter], Adapter] | None = None

    def __call__(self, context: Context, options: Mapping[str, Any], /) -> Adapter:
        cls, _ = load(self.reference)
        adapter = cls(cls.Options and cls.Options(**{**self.options, **options}), with_product_workdir(context))
        return self.workflow(adapter) if self.workflow else adapter
