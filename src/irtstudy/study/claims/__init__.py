"""The paper's claims, and a study's verdict on each."""

from irtstudy.study.claims.verdicts import judge_claims

__all__ = ["judge_claims"]
