# SPDX-License-Identifier: Apache-2.0
"""Workloads that press on the memory ceiling. scripts/memory runs them all."""
