"""Scheduling and doing the jobs that generate and fit."""
