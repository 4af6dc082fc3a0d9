# SPDX-License-Identifier: Apache-2.0
"""What scripts/test-install does with each installation."""
