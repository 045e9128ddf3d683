"""Loaded by the LiteLLM proxy, in its own environment, to write down its own count of each call."""

import json
import os

from litellm.integrations.custom_logger import CustomLogger


class Account(CustomLogger):
    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        call = kwargs["standard_logging_object"]
        counts = [call["prompt_tokens"], call["completion_tokens"]]
        with open(os.environ["ACCOUNT_FILE"], "a") as file:  # noqa: PTH123
            print(json.dumps(counts), file=file)


account = Account()
