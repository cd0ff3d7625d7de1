from ..adapter import serve
from .scenarios import SCENARIOS

serve(SCENARIOS)
