"""What is fitted: responses, parameters, items, populations. Nothing here estimates."""
