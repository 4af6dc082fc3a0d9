# SPDX-License-Identifier: Apache-2.0
"""Takeovers from the real Java connector, and hand-backs to it."""
