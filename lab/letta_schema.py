"""Makes Letta's tables from its own ORM, because its wheel ships no migrations. It runs in Letta's environment."""

import os

from letta.orm import Base
from sqlalchemy import create_engine

Base.metadata.create_all(create_engine(os.environ["LETTA_PG_URI"].replace("postgresql:", "postgresql+pg8000:")))
